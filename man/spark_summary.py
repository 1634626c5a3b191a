"""Tokens and cost by model, over an archive that one machine is too small for.

Usage: spark-submit spark_summary.py SHARE...

A share is folders of the archive, separated by commas. Every executor needs abyss, and those folders at the same paths.
"""

import json
import subprocess
import sys

from pyspark.sql import SparkSession

LEDGER = "call_key string, model string, itemised boolean, total_tokens long, cost_usd double, unpriced_calls long"

MERGE = """
SELECT model,
       count(CASE WHEN itemised THEN total_tokens END) AS calls,
       sum(total_tokens) AS total_tokens,
       round(sum(cost_usd), 6) AS cost_usd,
       sum(unpriced_calls) AS unpriced_calls
FROM (SELECT *, row_number() OVER (PARTITION BY call_key, model ORDER BY total_tokens DESC) AS nth FROM ledgers)
WHERE nth = 1
GROUP BY model
ORDER BY total_tokens DESC, model
"""


def ledger(share: str) -> list[str]:
    command = ["abyss", "calls", "--quiet", "--format", "jsonl", *share.split(",")]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [line.decode() for line in lines]


def main(shares: list[str]) -> None:
    spark = SparkSession.builder.appName("abyss").getOrCreate()
    lines = spark.sparkContext.parallelize(shares, len(shares)).flatMap(ledger)
    spark.read.schema(LEDGER).json(lines).createTempView("ledgers")
    for row in spark.sql(MERGE).collect():
        print(json.dumps(row.asDict()))


if __name__ == "__main__":
    main(sys.argv[1:])
