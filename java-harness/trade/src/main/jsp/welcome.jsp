<%@ include file="header.jspf" %>
<h1>Welcome</h1>
<%@ include file="overview.jspf" %>
</body>
</html>
