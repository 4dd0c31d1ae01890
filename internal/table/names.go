package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is what a file format says of a column.
type Kind int

// The kinds. Delimited text and JSON declare nothing.
const (
	Undeclared Kind = iota
	Quantity
	Category
	Address
	Time
)

// Field is a column as a file describes it.
type Field struct {
	Name string
	Kind Kind
}

// Key is the form in which column names are compared.
func Key(name string) string { return string(AppendKey(make([]byte, 0, 64), name)) }

// AppendKey appends Key(name).
func AppendKey(key []byte, name string) []byte {
	for _, r := range strings.TrimSpace(name) {
		if r == ' ' {
			r = '_'
		}
		key = utf8.AppendRune(key, unicode.ToLower(r))
	}
	return key
}

// Words splits a name at punctuation, digits and changes of case: "sMACs_2" gives s, macs, 2.
func Words(name string) []string {
	var words []string
	start, previous := 0, '_'
	for i, r := range name + "_" {
		inWord, wasInWord := unicode.IsLetter(r) || unicode.IsDigit(r), unicode.IsLetter(previous) || unicode.IsDigit(previous)
		breaks := !inWord || unicode.IsDigit(r) != unicode.IsDigit(previous) || unicode.IsUpper(r) && unicode.IsLower(previous)
		if wasInWord && breaks {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if !wasInWord || breaks {
			start = i
		}
		previous = r
	}
	return words
}

// HasWord reports whether one of a name's words is in the space-separated list.
func HasWord(name, list string) bool {
	return slices.ContainsFunc(Words(name), func(word string) bool { return strings.Contains(" "+list+" ", " "+word+" ") })
}

// MayBeClock reports whether a column of this name would be a clock if its numbers were epoch times.
func MayBeClock(name string) bool {
	return HasWord(name, "ts t time timestamp stamp date datetime epoch unix start end begin first last seen created stime ltime etime starttime endtime eventtime utc millis")
}

// positionName is the name of column i, from 0, of a file that names none.
func positionName(i int) string { return fmt.Sprint("c", i+1) }

// tidyNames trims names, fills in empty ones, and numbers repeats as pandas does: name, name.1.
func tidyNames(fields []Field, repairs *Repairs) {
	uses := make(map[string]int, len(fields))
	for i := range fields {
		base := Clean(strings.TrimSpace(fields[i].Name))
		if base == "" {
			base = fmt.Sprint("Unnamed: ", i)
		}
		name := base
		for uses[Key(name)] > 0 {
			name = fmt.Sprint(base, ".", uses[Key(base)])
			uses[Key(base)]++
		}
		if name != base {
			repairs[RepeatedName]++
		}
		fields[i].Name, uses[Key(name)] = name, 1
	}
}

// kddNames is the layout of KDD Cup 99, whose files have no header. NSL-KDD adds the last column.
var kddNames = strings.Fields(`duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
	num_failed_logins logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells
	num_access_files num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate
	rerror_rate srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
	dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
	dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate label difficulty`)

func isKDD(record []string) bool {
	const features = 41
	return len(record) >= features && len(record) <= len(kddNames) &&
		slices.Contains([]string{"tcp", "udp", "icmp"}, strings.ToLower(record[1])) && !isValue(record[2]) && !isValue(record[3])
}
