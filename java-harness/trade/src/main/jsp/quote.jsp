<%@ include file="header.jspf" %>
<% Quote quote = (Quote) request.getAttribute("quote"); %>
<h1><%= Html.escape(quote.getCompany()) %></h1>
<p><%= Html.money(quote.getPrice()) %> (<%= Html.change(quote.changePercent()) %>), volume ${quote.volume}.</p>
<form method="post" action="app?action=buy">
  <input type="hidden" name="symbol" value="${quote.symbol}"><input name="quantity" value="10"><button>Buy</button>
</form>
<p>Seen lately: <%= visitor.recentSymbols() %></p>
</body>
</html>
