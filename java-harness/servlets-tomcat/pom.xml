<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tracecast</groupId>
    <artifactId>java-harness</artifactId>
    <version>1</version>
  </parent>
  <artifactId>servlets-tomcat</artifactId>
  <description>The servlets on Tomcat 11.</description>

  <properties>
    <main.class>sample.tomcat.TomcatLauncher</main.class>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency>
      <groupId>tracecast</groupId>
      <artifactId>launch</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>tracecast</groupId>
      <artifactId>servlets</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.tomcat.embed</groupId>
      <artifactId>tomcat-embed-jasper</artifactId>
      <version>11.0.27</version>
    </dependency>
  </dependencies>
</project>
