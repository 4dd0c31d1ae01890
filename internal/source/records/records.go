// Package records reads records that a Go program holds as maps.
package records

import (
	"maps"
	"reflect"
	"slices"

	"example.com/rarebit/internal/source"
)

// Input returns the records as a log. Keys become columns in the order of their names.
func Input(records []map[string]any) source.Input {
	return source.Input{Feed: func(f *source.File) error {
		const bytesEach = 128 // about what a record takes in a file
		describe(f.Source)
		first := 1
		for part := range slices.Chunk(records, max(1, f.BatchBytes()/bytesEach)) {
			firstLine := first
			first += len(part)
			err := f.Submit(func(b *source.Builder) error {
				b.Begin(f.Source, firstLine, 0)
				r := source.Scratch[Reader](b)
				r.builder = b
				r.flattener.Begin(b)
				return r.fill(part)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}}
}

func describe(s *source.Source) {
	s.Format = "Go records"
	s.Keyed = true
}

// Reader turns records into batches, on the calling goroutine. It allocates nothing once it has read a batch as large.
type Reader struct {
	builder   *source.Builder
	flattener source.Flattener
	values    values
	inOrder   bool      // keys are taken in the order of their names
	path      [256]byte // room for the names of nested values
}

// NewReader returns a Reader for a model's features.
func NewReader(p *source.Planner) *Reader {
	r := &Reader{builder: source.NewBuilder(p)}
	s := new(source.Source)
	describe(s)
	r.builder.Begin(s, 0, 0)
	r.flattener.Begin(r.builder)
	return r
}

// Read returns the batch of the records, which is valid until the next call. Errors count the records from firstLine.
func (r *Reader) Read(records []map[string]any, firstLine int) (*source.Batch, error) {
	r.flattener.Again(firstLine, 0)
	if err := r.fill(records); err != nil {
		return nil, err
	}
	return r.builder.Finish()
}

func (r *Reader) fill(records []map[string]any) error {
	defer r.values.reset() // lets go of the caller's memory
	for line, record := range records {
		r.builder.Batch().Bytes += 8 * len(record)
		r.flattener.End(line, r.add(record))
	}
	return r.flattener.Fill(r.values.quick, &r.values)
}

func (r *Reader) add(record map[string]any) error {
	b := r.builder
	if b.OnlyFeatures && len(b.Also)+len(b.Precise)+len(b.Verbatim)+len(b.Where) == 0 && b.Time == "" && r.addFeatures(record) {
		return nil
	}
	if b.OnlyFeatures { // the columns have their order already
		r.flattener.Restart()
		r.inOrder = false
		if err := r.addObject(r.path[:0], record, 1); err != nil || !r.flattener.HasClash() {
			return err
		}
	}
	r.flattener.Restart()
	r.inOrder = true
	return r.addObject(r.path[:0], record, 1)
}

// addFeatures is the usual case: a flat record with the names of training. It tells whether that was all to be found.
func (r *Reader) addFeatures(record map[string]any) bool {
	features, found := r.builder.Features, 0
	for k := range features {
		if value, present := record[features[k].Name]; present {
			r.flattener.Add(source.FeaturePlace(k))
			r.values.add(value)
			found++
		}
	}
	return found == len(record) || found == len(features) && !r.builder.Indexed
}

// addObject adds the values of the object at a path.
func (r *Reader) addObject(path []byte, object map[string]any, depth int) error {
	if depth > source.MaxDepth {
		return source.ErrDeep
	}
	if !r.inOrder {
		for name, value := range object {
			if err := r.addMember(source.AppendPath(path, name), value, depth); err != nil {
				return err
			}
		}
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		if err := r.addMember(source.AppendPath(path, name), object[name], depth); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) addMember(path []byte, value any, depth int) error {
	if object, isObject := asObject(value); isObject {
		return r.addObject(path, object, depth+1)
	}
	place, err := r.flattener.Place(path)
	if err == nil && place.IsUsed() {
		r.flattener.Add(place)
		r.values.add(value)
	}
	return err
}

// asObject takes any map with string keys.
func asObject(value any) (object map[string]any, ok bool) {
	switch value := value.(type) {
	case map[string]any:
		return value, true
	case nil, string, float64, int, bool:
		return nil, false
	}
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Map || v.Type().Key().Kind() != reflect.String {
		return nil, false
	}
	object = make(map[string]any, v.Len())
	for member := v.MapRange(); member.Next(); {
		object[member.Key().String()] = member.Value().Interface()
	}
	return object, true
}
