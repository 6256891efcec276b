<%@ page contentType="text/html;charset=UTF-8" session="false" trimDirectiveWhitespaces="true" %>
<p>Hello from a JSP: ${6 * 7}</p>
