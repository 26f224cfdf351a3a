# TPC-H queries 1, 3, 4, 5, 6, 13, 18 and 21. Each ends at the node of its name.
format: 1
parameters:
  - {name: folder, type: string}
nodes:
  - {id: lineitem, type: read_file, params: {path: "${folder}/lineitem.parquet"}}
  - {id: orders, type: read_file, params: {path: "${folder}/orders.parquet"}}
  - {id: customer, type: read_file, params: {path: "${folder}/customer.parquet"}}
  - {id: supplier, type: read_file, params: {path: "${folder}/supplier.parquet"}}
  - {id: nation, type: read_file, params: {path: "${folder}/nation.parquet"}}
  - {id: region, type: read_file, params: {path: "${folder}/region.parquet"}}
  - id: lines
    type: compute
    inputs: [lineitem]
    params:
      columns:
        - {name: net, expr: l_extendedprice * (1 - l_discount)}
        - {name: gross, expr: net * (1 + l_tax)}
        - {name: given, expr: l_extendedprice * l_discount}
  - {id: late, type: filter, inputs: [lineitem], params: {expr: l_receiptdate > l_commitdate}}

  - {id: q1_due, type: filter, inputs: [lines], params: {expr: "l_shipdate <= date '1998-12-01' - 90"}}
  - id: q1_totals
    type: group_by
    inputs: [q1_due]
    params:
      by: [l_returnflag, l_linestatus]
      aggregations:
        - {column: l_quantity, func: sum}
        - {column: l_extendedprice, func: sum}
        - {column: net, func: sum}
        - {column: gross, func: sum}
        - {column: l_quantity, func: mean}
        - {column: l_extendedprice, func: mean}
        - {column: l_discount, func: mean}
        - {func: count}
  - {id: q1, type: sort, inputs: [q1_totals], params: {by: [l_returnflag, l_linestatus]}}

  - {id: q3_orders, type: join, inputs: [orders, customer], params: {left_on: o_custkey, right_on: c_custkey}}
  - {id: q3_lines, type: join, inputs: [lines, q3_orders], params: {left_on: l_orderkey, right_on: o_orderkey}}
  - id: q3_open
    type: filter
    inputs: [q3_lines]
    params: {expr: "c_mktsegment = 'BUILDING' and o_orderdate < '1995-03-15' and l_shipdate > '1995-03-15'"}
  - id: q3_totals
    type: group_by
    inputs: [q3_open]
    params: {by: [l_orderkey, o_orderdate, o_shippriority], aggregations: [{column: net, func: sum}]}
  - {id: q3_sorted, type: sort, inputs: [q3_totals], params: {by: [net_sum, o_orderdate], descending: [true, false]}}
  - {id: q3, type: limit, inputs: [q3_sorted], params: {n: 10}}

  - {id: q4_quarter, type: filter, inputs: [orders], params: {column: o_orderdate, operator: between, value: [1993-07-01, 1993-09-30]}}
  - {id: q4_late, type: join, inputs: [q4_quarter, late], params: {how: semi, left_on: o_orderkey, right_on: l_orderkey}}
  - {id: q4_counts, type: group_by, inputs: [q4_late], params: {by: [o_orderpriority], aggregations: [{func: count}]}}
  - {id: q4, type: sort, inputs: [q4_counts], params: {by: [o_orderpriority]}}

  - {id: q5_local, type: join, inputs: [q3_lines, supplier], params: {left_on: [l_suppkey, c_nationkey], right_on: [s_suppkey, s_nationkey]}}
  - {id: q5_places, type: join, inputs: [nation, region], params: {left_on: n_regionkey, right_on: r_regionkey}}
  - {id: q5_placed, type: join, inputs: [q5_local, q5_places], params: {left_on: s_nationkey, right_on: n_nationkey}}
  - {id: q5_asia, type: filter, inputs: [q5_placed], params: {expr: "r_name = 'ASIA' and year(o_orderdate) = 1994"}}
  - {id: q5_totals, type: group_by, inputs: [q5_asia], params: {by: [n_name], aggregations: [{column: net, func: sum}]}}
  - {id: q5, type: sort, inputs: [q5_totals], params: {by: [net_sum], descending: true}}

  - id: q6_small
    type: filter
    inputs: [lines]
    params: {expr: year(l_shipdate) = 1994 and l_discount between 0.05 and 0.07 and l_quantity < 24}
  - {id: q6, type: group_by, inputs: [q6_small], params: {aggregations: [{column: given, func: sum}]}}

  - id: q13_orders
    type: join
    inputs: [customer, orders]
    params: {how: left, left_on: c_custkey, right_on: o_custkey, condition: "o_comment not like '%special%requests%'"}
  - {id: q13_each, type: group_by, inputs: [q13_orders], params: {by: [c_custkey], aggregations: [{column: o_orderkey, func: count, alias: orders}]}}
  - {id: q13_counts, type: group_by, inputs: [q13_each], params: {by: [orders], aggregations: [{func: count}]}}
  - {id: q13, type: sort, inputs: [q13_counts], params: {by: [count, orders], descending: true}}

  - {id: q18_sizes, type: group_by, inputs: [lineitem], params: {by: [l_orderkey], aggregations: [{column: l_quantity, func: sum, alias: size}]}}
  - {id: q18_large, type: filter, inputs: [q18_sizes], params: {expr: size > 300}}
  - {id: q18_orders, type: join, inputs: [q3_orders, q18_large], params: {left_on: o_orderkey, right_on: l_orderkey}}
  - {id: q18_sorted, type: sort, inputs: [q18_orders], params: {by: [o_totalprice, o_orderdate], descending: [true, false]}}
  - {id: q18_first, type: limit, inputs: [q18_sorted], params: {n: 100}}
  - {id: q18, type: select, inputs: [q18_first], params: {columns: [c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, size]}}

  - {id: q21_shared, type: join, inputs: [late, lineitem], params: {how: semi, on: l_orderkey, condition: l_suppkey <> l_suppkey_right}}
  - {id: q21_alone, type: join, inputs: [q21_shared, late], params: {how: anti, on: l_orderkey, condition: l_suppkey <> l_suppkey_right}}
  - {id: q21_orders, type: join, inputs: [q21_alone, orders], params: {left_on: l_orderkey, right_on: o_orderkey}}
  - {id: q21_suppliers, type: join, inputs: [q21_orders, supplier], params: {left_on: l_suppkey, right_on: s_suppkey}}
  - {id: q21_nations, type: join, inputs: [q21_suppliers, nation], params: {left_on: s_nationkey, right_on: n_nationkey}}
  - {id: q21_kept, type: filter, inputs: [q21_nations], params: {expr: "o_orderstatus = 'F' and n_name = 'SAUDI ARABIA'"}}
  - {id: q21_counts, type: group_by, inputs: [q21_kept], params: {by: [s_name], aggregations: [{func: count}]}}
  - {id: q21_sorted, type: sort, inputs: [q21_counts], params: {by: [count, s_name], descending: [true, false]}}
  - {id: q21, type: limit, inputs: [q21_sorted], params: {n: 100}}
