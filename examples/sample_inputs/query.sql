SELECT *
FROM orders
WHERE YEAR(placed_at) = 2025
  AND customer_id IN (SELECT id FROM customers WHERE country = 'NL')
ORDER BY placed_at DESC;
