package known

import (
	"strings"

	"example.com/rarebit/internal/cell"
)

// Layout is the columns of a kind of file that has no header.
type Layout struct {
	Names    []string
	Required int         // a file may lack the columns after these
	Marks    map[int]Set // the values that some columns have. An empty set allows any that is no number.
}

// Layouts are recognized by their first record.
var Layouts = []Layout{
	{ // KDD Cup 99. NSL-KDD adds the last column.
		Names: strings.Fields(`duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent hot
			num_failed_logins logged_in num_compromised root_shell su_attempted num_root num_file_creations num_shells
			num_access_files num_outbound_cmds is_host_login is_guest_login count srv_count serror_rate srv_serror_rate
			rerror_rate srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count dst_host_srv_count
			dst_host_same_srv_rate dst_host_diff_srv_rate dst_host_same_src_port_rate dst_host_srv_diff_host_rate
			dst_host_serror_rate dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate label difficulty`),
		Required: 41,
		Marks:    map[int]Set{1: set("tcp udp icmp"), 2: {}, 3: {}},
	},
}

// NamesOf returns the names of a record's cells, or nil if it has no known layout.
func NamesOf(record []string) []string {
	for _, layout := range Layouts {
		if layout.fits(record) {
			return layout.Names[:len(record)]
		}
	}
	return nil
}

func (l *Layout) fits(record []string) bool {
	if len(record) < l.Required || len(record) > len(l.Names) {
		return false
	}
	for c, values := range l.Marks {
		if cell.Parse(record[c]).IsNumber() || len(values) > 0 && !values.HasName(record[c]) {
			return false
		}
	}
	return true
}
