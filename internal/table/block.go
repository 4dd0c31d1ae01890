package table

import (
	"io"
	"slices"

	"example.com/rarebit/internal/spill"
)

// Options say how to read.
type Options struct {
	Encoding   string   // of text without a byte order mark; empty selects UTF-8
	Decimal    Mark     // zero finds it from the first lines
	Columns    []string // the names of the columns of a file without a header
	Time       string   // a column to read as a clock even if it holds plain numbers
	TimeFormat string   // how that column, or any with a clock's name, is spelled, as for strptime
	Where      []Condition
	SkipBad    bool // Load leaves bad lines out instead of failing

	// Expected is the columns of a model's training file, and Only the ones that the model needs.
	// A file without a header that has as many cells gets those names. Other columns are not parsed.
	Expected, Only []string
	SkipNested     []string // lists and maps in Parquet that may be passed over; others are refused
	Verbatim       []string // columns whose text is kept as it was written
	Wide           bool     // also keep numbers as float64
	TextOnly       bool     // unpack nothing, and read no binary format
	Live           bool     // hand records on as soon as they arrive

	Extracts bool // the files are what Table.Extract wrote
	Part     Part

	Threads int
	Space   *spill.Space `json:"-"` // nil keeps a table in memory, whatever its size
	Stdin   io.Reader    `json:"-"` // what the path "-" reads
}

// Condition picks the records in which a column has one of the values, or with Not, none of them.
type Condition struct {
	Column string   `json:"column"`
	Values []string `json:"values"`
	Not    bool     `json:"not,omitempty"`
}

// Source is one file, or one member of an archive.
type Source struct {
	Name   string
	Path   int // which of the given paths it came from
	Format string
	// Keyed tells that each record names its own columns, so that an absent column is a missing value.
	Keyed bool
	// Borrowed tells that the file has no header and took its names from Options.Expected.
	Borrowed bool
	Header   []string // the file's columns in order, if it fixes them
	Nested   []string // the keys of the columns that Options.SkipNested passed over

	repairs Repairs
}

// Block is a run of records from one source.
type Block struct {
	Source *Source
	Fields []Field
	Rows   int
	Cells  []Cell     // Rows × len(Fields), one record after another
	Wide   []float64  // the same cells, if Options.Wide; NaN where there is no number
	Texts  [][]string // for each field, the texts that its codes stand for
	Kept   [][]string // for each field in Options.Verbatim, the text of every record
	Lines  []int32    // where each record starts, counted from FirstLine
	Bad    []BadLine
	Sparse SparseRows
	Extra  []float32 // from an extract: as many numbers for each record

	FirstLine int
	Repairs   Repairs

	stamps []*stamps
	bytes  int
}

// SparseRows are the indexed features of a LIBSVM file. Indices are as the file has them.
type SparseRows struct {
	Offsets []int32 // nil for other formats
	Index   []int32
	Value   []float32
	Wide    []float64
}

// BadLine is a line that could not be read as a record.
type BadLine struct {
	Before int // the row that follows it
	Err    *Error
}

// Row returns the cells of record i.
func (b *Block) Row(i int) []Cell { return b.Cells[i*len(b.Fields):][:len(b.Fields)] }

// Record returns record i with its indexed features.
func (b *Block) Record(i int) Record {
	if s := &b.Sparse; s.Offsets != nil {
		return Record{b.Row(i), s.Index[s.Offsets[i]:s.Offsets[i+1]], s.Value[s.Offsets[i]:s.Offsets[i+1]]}
	}
	return Record{Cells: b.Row(i)}
}

// Find returns the position of the named field, or −1.
func (b *Block) Find(name string) int {
	key := Key(name)
	return slices.IndexFunc(b.Fields, func(f Field) bool { return Key(f.Name) == key })
}

// ErrorAt places a fault at record i.
func (b *Block) ErrorAt(i int, err error) *Error {
	return &Error{b.Source.Name, b.FirstLine + int(b.Lines[i]), err}
}
