<?xml version="1.0" encoding="UTF-8"?>
<!-- Without this file, the container takes a jar that has a main class for an application client. -->
<ejb-jar xmlns="https://jakarta.ee/xml/ns/jakartaee" version="4.0">
  <module-name>beans</module-name>
</ejb-jar>
