format: 1
name: Margin by category and month
description: Prices each order line at the cost in force on its day, then pivots by category.
nodes:
  - id: lines
    type: read_file
    params: {path: data/order_lines.csv}
  - id: orders
    type: read_file
    params: {path: data/orders.csv}
  - id: shipped
    type: filter
    inputs: [orders]
    params: {column: status, operator: eq, value: shipped}
  - id: with_order
    type: join
    inputs: [lines, shipped]
    params: {left_on: [order_id], right_on: [id]}
  - id: price_lists
    type: read_file
    params: {path: data/price_lists.csv}
  - id: cost_on_the_day
    type: join
    inputs: [with_order, price_lists]
    params: {how: asof, by: [product_id], left_on: [ordered], right_on: [valid_from]}
  - id: products
    type: read_file
    params: {path: data/products.csv}
  - id: with_product
    type: join
    inputs: [cost_on_the_day, products]
    params: {left_on: [product_id], right_on: [id]}
  - id: margin
    type: compute
    inputs: [with_product]
    params:
      columns:
        - {name: month, expr: "format_date(ordered, '%Y-%m')"}
        - {name: price, expr: "to_decimal(unit_price, 2) * (100 - discount_pct) * 0.01"}
        - {name: margin, expr: "round(quantity * (price - to_decimal(cost, 2)), 2)"}
  - id: by_category
    type: pivot
    inputs: [margin]
    params: {index: [month], on: category, values: margin}
  - id: by_month
    type: sort
    inputs: [by_category]
    params: {by: [month]}
  - id: report
    type: write_file
    inputs: [by_month]
    params: {path: out/margin.csv}
layout:
  lines: [260, 0]
  orders: [0, 110]
  shipped: [260, 110]
  with_order: [520, 0]
  price_lists: [520, 110]
  cost_on_the_day: [780, 0]
  products: [780, 110]
  with_product: [1040, 110]
  margin: [260, 242]
  by_category: [520, 242]
  by_month: [780, 242]
  report: [1040, 242]
