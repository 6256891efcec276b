<configuration>
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%level %logger: %message%n</pattern></encoder>
  </appender>
  <root><appender-ref ref="stderr"/></root>
</configuration>
