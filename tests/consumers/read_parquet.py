"""Runs the SQL of a page of the manual in DuckDB, and prints the rows of each query."""

import json
import re
import sys

import duckdb

results = []
for block in re.findall(r"```sql\n(.*?)```", open(sys.argv[1]).read(), re.DOTALL):
    cursor = duckdb.execute(block)
    if not block.startswith("CREATE"):
        columns = [column[0] for column in cursor.description]
        results.append([dict(zip(columns, row)) for row in cursor.fetchall()])
print(json.dumps(results, default=str))
