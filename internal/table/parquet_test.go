package table_test

// The tests of package table read Parquet too, and cannot import its reader themselves.
import _ "example.com/rarebit/parquet"
