// Package formats lists the formats that rarebit reads.
package formats

import (
	"example.com/rarebit/internal/source"
	"example.com/rarebit/internal/source/arff"
	"example.com/rarebit/internal/source/csv"
	"example.com/rarebit/internal/source/jsonl"
	"example.com/rarebit/internal/source/libsvm"
	"example.com/rarebit/internal/source/numpy"
	"example.com/rarebit/internal/source/zeek"
)

// ReadParquet is replaced when the package that reads Parquet is linked in.
var ReadParquet = func(*source.File) error {
	return source.Unreadable(`to read Parquet, add import _ "example.com/rarebit/parquet"`)
}

// All is in the order in which they are tried.
var All = []source.Format{
	{Magic: "PAR1", Read: func(f *source.File) error { return ReadParquet(f) }},
	numpy.Format,
	jsonl.Format,
	zeek.Format,
	arff.Format,
	libsvm.Format,
	csv.Format,
}
