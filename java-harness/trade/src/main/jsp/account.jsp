<%@ include file="header.jspf" %>
<% Statement statement = (Statement) request.getAttribute("statement"); %>
<h1><%= Html.escape(statement.getProfile().getFullName()) %></h1>
<p>Cash: <%= Html.money(statement.getAccount().getBalance()) %>. Orders: ${statement.account.orders}.</p>
<form method="post" action="app?action=accountUpdate">
  <input name="email" value="<%= Html.escape(statement.getProfile().getEmail()) %>">
  <input name="address" value="<%= Html.escape(statement.getProfile().getAddress()) %>">
  <button>Save</button>
</form>
<table>
<% for (Order order : statement.getOrders()) { %>
<tr>
  <td><%= order.getNumber() %></td><td><%= order.getSide() %></td><td><%= order.getSymbol() %></td>
  <td><%= order.getQuantity() %></td><td><%= Html.money(order.total()) %></td>
</tr>
<% } %>
</table>
</body>
</html>
