package records

import (
	"encoding"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"time"

	"example.com/rarebit/internal/cell"
	"example.com/rarebit/internal/source"
)

// values are the Go values of a batch.
type values struct {
	all   []any
	quick []uint32
	text  []byte
}

func (v *values) reset() {
	clear(v.all)
	v.all, v.quick = v.all[:0], v.quick[:0]
}

func (v *values) add(value any) {
	quick := cell.Cell(source.Slow)
	switch value := value.(type) {
	case float64:
		quick = cell.FloatCell(float32(value))
	case int:
		quick = cell.FloatCell(float32(value))
	}
	v.all = append(v.all, value)
	v.quick = append(v.quick, uint32(quick))
}

// Put implements source.Values.
func (v *values) Put(k *source.Sink, row, value int) (cell.Cell, error) {
	if text, isString := v.all[value].(string); isString {
		return k.Parse(row, text, source.String), nil
	}
	v.text = v.text[:0]
	scalar, form, err := v.convert(v.all[value], 0)
	switch {
	case err != nil:
		return cell.Missing, err
	case len(v.text) > 0:
		return k.Parse(row, cell.View(v.text), form), nil
	}
	return k.Put(row, scalar), nil
}

// convert returns a number or a time. It appends any other value to v.text, and returns its form.
func (v *values) convert(value any, depth int) (scalar cell.Value, form source.Form, err error) {
	form = source.String
	switch value := value.(type) {
	case nil:
	case json.Number:
		v.text = append(v.text, value...)
		form = source.Bare
	case []byte:
		v.text = append(v.text, value...)
	case time.Duration:
		scalar = cell.Float(value.Seconds())
	case time.Time:
		scalar, err = instant(value)
	case netip.Addr:
		v.text = value.Unmap().AppendTo(v.text)
	default:
		return v.convertByKind(value, depth)
	}
	return scalar, form, err
}

// instant takes the zero time for no value.
func instant(t time.Time) (cell.Value, error) {
	switch {
	case t.IsZero():
		return cell.Value{}, nil
	case !time.Unix(0, t.UnixNano()).Equal(t):
		return cell.Value{}, source.BadRecord("the year %d is out of range; give a time from 1678 to 2261", t.Year())
	}
	return cell.Instant(cell.Time, t.UnixNano()), nil
}

func (v *values) convertByKind(value any, depth int) (scalar cell.Value, form source.Form, err error) {
	r := reflect.ValueOf(value)
	switch {
	case depth > source.MaxDepth:
		err = source.ErrDeep
	case r.CanInt():
		scalar = cell.Int(r.Int())
	case r.CanUint():
		scalar = cell.Uint(r.Uint())
	case r.Kind() == reflect.Float32:
		scalar = cell.Float(r.Float()).Rounded()
	case r.CanFloat():
		scalar = cell.Float(r.Float())
	case r.Kind() == reflect.Bool && r.Bool():
		scalar = cell.Int(1)
	case r.Kind() == reflect.Bool:
		scalar = cell.Int(0)
	case r.Kind() == reflect.String:
		v.text = append(v.text, r.String()...)
	case r.Kind() == reflect.Pointer && r.IsNil():
	default:
		return v.convertComposite(value, r, depth)
	}
	return scalar, source.String, err
}

func (v *values) convertComposite(value any, r reflect.Value, depth int) (scalar cell.Value, form source.Form, err error) {
	_, isTime := value.(*time.Time)
	if r.Kind() == reflect.Pointer && (isTime || r.Elem().Kind() != reflect.Struct) {
		return v.convert(r.Elem().Interface(), depth+1)
	}
	switch value := value.(type) {
	case encoding.TextAppender: // such as net.IP
		v.text, err = value.AppendText(v.text)
		return scalar, source.String, err
	case fmt.Stringer: // such as net.HardwareAddr
		v.text = append(v.text, value.String()...)
		return scalar, source.String, nil
	}
	switch {
	case r.Kind() != reflect.Slice && r.Kind() != reflect.Array:
		return scalar, form, source.BadRecord("a %s cannot be scored; give a number, a string or a bool", r.Type())
	case r.Len() == 0:
		return scalar, form, nil
	case r.Len() == 1:
		return v.convertItem(r.Index(0).Interface(), depth+1)
	}
	return scalar, source.List, v.appendList(r, depth)
}

// convertItem spells an object within a list as JSON, as the reader of JSON does.
func (v *values) convertItem(item any, depth int) (cell.Value, source.Form, error) {
	if _, isObject := asObject(item); !isObject {
		return v.convert(item, depth)
	}
	text, err := json.Marshal(item)
	if err != nil {
		return cell.Value{}, source.Bare, source.BadRecord("%w", err)
	}
	v.text = append(v.text, text...)
	return cell.Value{}, source.Bare, nil
}

// appendList joins the items by commas, as Zeek writes a set.
func (v *values) appendList(list reflect.Value, depth int) error {
	for i := range list.Len() {
		if i > 0 {
			v.text = append(v.text, ',')
		}
		item := list.Index(i).Interface()
		if truth, isBool := item.(bool); isBool {
			item = fmt.Sprint(truth)
		}
		scalar, _, err := v.convertItem(item, depth+1)
		if err != nil {
			return err
		}
		v.text = append(v.text, scalar.String()...)
	}
	return nil
}
