<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>tracecast</groupId>
    <artifactId>java-harness</artifactId>
    <version>1</version>
  </parent>
  <artifactId>fuseki</artifactId>
  <description>Apache Jena Fuseki as it is released, with generated data.</description>

  <properties>
    <main.class>harness.fuseki.FusekiLauncher</main.class>
    <maven.compiler.release>17</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency>
      <groupId>tracecast</groupId>
      <artifactId>launch</artifactId>
      <version>1</version>
    </dependency>
    <dependency>
      <groupId>org.apache.jena</groupId>
      <artifactId>jena-fuseki-server</artifactId>
      <version>5.6.0</version>
      <!-- Its libraries are inside its jar. -->
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.apache.commons</groupId>
      <artifactId>commons-text</artifactId>
      <version>${commons-text.version}</version>
      <!-- Fuseki's jar has Commons Lang. -->
      <exclusions>
        <exclusion>
          <groupId>org.apache.commons</groupId>
          <artifactId>commons-lang3</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
