<%@ include file="header.jspf" %>
<% Order order = (Order) request.getAttribute("order"); %>
<h1>Order ${order.number} is complete</h1>
<p>${order.side}: ${order.quantity} of ${order.symbol}, for <%= Html.money(order.total()) %>.</p>
</body>
</html>
