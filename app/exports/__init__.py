"""What a scientist leaves with: tables, arrays, the report and the bundle."""
