<%@ include file="header.jspf" %>
<h1>You have signed out</h1>
</body>
</html>
