<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tracecast</groupId>
    <artifactId>java-harness</artifactId>
    <version>1</version>
  </parent>
  <artifactId>servlets</artifactId>
  <description>A web application of Jakarta servlets, for any container.</description>

  <properties>
    <main.class/>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency>
      <groupId>jakarta.servlet</groupId>
      <artifactId>jakarta.servlet-api</artifactId>
      <version>6.1.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
