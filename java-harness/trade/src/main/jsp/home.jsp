<%@ include file="header.jspf" %>
<h1>Home</h1>
<%@ include file="overview.jspf" %>
<% MarketReport market = (MarketReport) request.getAttribute("market"); %>
<h2>Index ${market.index}, after ${market.lookups} look-ups</h2>
<table>
<tr><th colspan="2">Gainers</th><th colspan="2">Losers</th></tr>
<% for (int i = 0; i < market.getGainers().size(); i++) {
     Quote gainer = market.getGainers().get(i);
     Quote loser = market.getLosers().get(i); %>
<tr>
  <td><%= gainer.getSymbol() %></td><td><%= Html.change(gainer.changePercent()) %></td>
  <td><%= loser.getSymbol() %></td><td><%= Html.change(loser.changePercent()) %></td>
</tr>
<% } %>
</table>
</body>
</html>
