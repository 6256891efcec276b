<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tracecast</groupId>
  <artifactId>java-harness</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <description>Real servers to trace, and the load to put on them.</description>

  <modules>
    <module>launch</module>
    <module>database</module>
    <module>trade</module>
    <module>loadgen</module>
    <module>httpserver</module>
    <module>jms</module>
    <module>iiop</module>
    <module>rmi</module>
  </modules>

  <profiles>
    <profile>
      <id>jdk17</id>
      <activation><jdk>[17,)</jdk></activation>
      <modules>
        <module>servlets</module>
        <module>servlets-tomcat</module>
        <module>servlets-jetty</module>
        <module>spring</module>
        <module>jaxrs</module>
        <module>ejb</module>
      </modules>
    </profile>
  </profiles>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>8</maven.compiler.release>
    <!-- JDK 21 and later call release 8 obsolete, which is the only warning let through. -->
    <lint>-Xlint:all,-options</lint>
    <!-- The last lines of these libraries that run on Java 8. -->
    <tomcat9.version>9.0.111</tomcat9.version>
    <hikari.version>4.0.3</hikari.version>
    <h2.version>2.2.224</h2.version>
    <junit.version>5.14.2</junit.version>
    <postgresql.version>42.7.8</postgresql.version>
    <slf4j.version>2.0.17</slf4j.version>
  </properties>

  <build>
    <!-- Every program is MODULE/target/MODULE.jar, and finds its libraries in MODULE/target/lib. -->
    <finalName>${project.artifactId}</finalName>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.3.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.14.1</version>
          <configuration>
            <proc>none</proc>
            <compilerArgs>
              <arg>${lint}</arg>
              <arg>-Werror</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.4</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.4.2</version>
          <configuration>
            <archive>
              <manifest>
                <mainClass>${main.class}</mainClass>
                <addClasspath>true</addClasspath>
                <classpathPrefix>lib/</classpathPrefix>
              </manifest>
            </archive>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.8.1</version>
          <executions>
            <execution>
              <id>copy-libraries</id>
              <phase>package</phase>
              <goals><goal>copy-dependencies</goal></goals>
              <configuration>
                <includeScope>runtime</includeScope>
                <outputDirectory>${project.build.directory}/lib</outputDirectory>
              </configuration>
            </execution>
          </executions>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId></plugin>
    </plugins>
  </build>
</project>
