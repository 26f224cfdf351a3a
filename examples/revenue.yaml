format: 1
name: Revenue by region and channel
description: Joins order lines, orders and customers, then adds up what was shipped.
parameters:
  - {name: status, type: string, default: shipped}
nodes:
  - id: lines
    type: read_file
    params: {path: data/order_lines.csv}
  - id: exact
    type: cast
    inputs: [lines]
    params:
      columns: {quantity: "decimal(9,0)", unit_price: "decimal(9,2)", discount_pct: "decimal(5,2)"}
  - id: net
    type: compute
    inputs: [exact]
    params:
      columns:
        # Multiplying keeps decimals exact; dividing by 100 would give a float.
        - {name: net, expr: "round(quantity * unit_price * (1 - discount_pct * 0.01), 2)"}
  - id: orders
    type: read_file
    params: {path: data/orders.csv}
  - id: order_columns
    type: select
    inputs: [orders]
    params: {columns: [id, customer_id, channel, status]}
  - id: order_key
    type: rename
    inputs: [order_columns]
    params: {mapping: {id: order_id}}
  - id: with_order
    type: join
    inputs: [net, order_key]
    params: {on: [order_id], validate: "m:1"}
  - id: fulfilled
    type: filter
    inputs: [with_order]
    params: {expr: "status = ${status}"}
  - id: customers
    type: read_file
    params: {path: data/customers.csv}
  - id: customer_columns
    type: select
    inputs: [customers]
    params: {columns: [id, region]}
  - id: customer_key
    type: rename
    inputs: [customer_columns]
    params: {mapping: {id: customer_id}}
  - id: with_customer
    type: join
    inputs: [fulfilled, customer_key]
    params: {on: [customer_id], validate: "m:1"}
  - id: revenue
    type: group_by
    inputs: [with_customer]
    params:
      by: [region, channel]
      aggregations:
        - {column: net, func: sum, alias: revenue}
        - {column: order_id, func: n_unique, alias: orders}
  - id: largest_first
    type: sort
    inputs: [revenue]
    params: {by: [revenue], descending: true}
  - id: report
    type: write_file
    inputs: [largest_first]
    params: {path: out/revenue.csv}
layout:
  lines: [0, 0]
  exact: [260, 0]
  net: [520, 0]
  orders: [0, 110]
  order_columns: [260, 110]
  order_key: [520, 110]
  with_order: [780, 55]
  fulfilled: [1040, 55]
  customers: [0, 220]
  customer_columns: [260, 220]
  customer_key: [520, 220]
  with_customer: [780, 220]
  revenue: [1040, 220]
  largest_first: [780, 341]
  report: [1040, 341]
