<%@ include file="header.jspf" %>
<h1>Portfolio</h1>
<table>
<tr><th>Stock</th><th>Shares</th><th>Value</th><th>Gain</th><th>Today</th></tr>
<% for (Position position : (Position[]) request.getAttribute("positions")) { %>
<tr>
  <td><%= Html.escape(position.getQuote().getCompany()) %></td><td><%= position.getHolding().getQuantity() %></td>
  <td><%= Html.money(position.value()) %></td><td><%= Html.money(position.gain()) %></td>
  <td><%= Html.change(position.getQuote().changePercent()) %></td>
</tr>
<% } %>
</table>
<form method="post" action="app?action=sell"><input name="quantity" value="10"><button>Sell</button></form>
</body>
</html>
