"""Tables: text, workbooks and Parquet, in every layout."""
