<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tracecast</groupId>
    <artifactId>java-harness</artifactId>
    <version>1</version>
  </parent>
  <artifactId>servlets-jetty9</artifactId>
  <description>One servlet on Jetty 9.4, with Servlet 3.1.</description>

  <properties>
    <main.class>sample.jetty9.Jetty9Launcher</main.class>
  </properties>

  <dependencies>
    <dependency>
      <groupId>tracecast</groupId>
      <artifactId>launch</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.eclipse.jetty</groupId>
      <artifactId>jetty-servlet</artifactId>
      <version>9.4.57.v20241219</version>
    </dependency>
  </dependencies>
</project>
