package role

import (
	"slices"

	"example.com/rarebit/internal/table"
)

func namesClock(name string) bool {
	return among(table.Key(name), "ts|time|timestamp|@timestamp|_time|date|datetime|date_time|time_stamp|event_time")
}

func namesCalendar(name string) bool {
	return among(table.Key(name), "year|month|week|day|date|weekday|hour|minute|ts|timestamp|datetime|time_relative|frame.time_relative") ||
		table.HasWord(name, "offset") && table.HasWord(name, "start end time capture")
}

// namesLabel is true for names that only a label has.
func namesLabel(name string) bool {
	// In DNS, MPLS and IPv6, a label is part of the traffic.
	return table.HasWord(name, "label labels") && !table.HasWord(name, "dns domain query mpls ipv count len length num") ||
		table.HasWord(name, "sublabel attack attacks malicious malware anomaly anomalous groundtruth") || namesFamily(name) ||
		among(table.Key(name), "class|difficulty|difficulty_level|ground_truth")
}

func namesFamily(name string) bool {
	return among(table.Key(name), "family|attack_cat|attack_category|attack_type|attack_name|attack_family|detailed-label|detailed_label")
}

// mayNameLabel is true for names that second labels and honest features both have.
func mayNameLabel(name string) bool {
	return table.HasWord(name, "category subcategory cat class type subtype kind family threat tactic technique scenario stage phase activity verdict target truth gt y attempted")
}

// ending returns a name's last two words, without a trailing number or a word such as "number".
func ending(name string) (previous, last string) {
	words := append([]string{"", ""}, table.Words(name)...)
	for len(words) > 3 && (among(words[len(words)-1], "num|number|no|nr|int|dec") || words[len(words)-1][0] <= '9') {
		words = words[:len(words)-1]
	}
	return words[len(words)-2], words[len(words)-1]
}

func namesCode(name string) bool {
	previous, last := ending(name)
	return among(last, "id|identifier|code") && among(previous, "event|signature|rule|protocol|proto|type|action|status|error|logon|response|result|icmp") ||
		among(last, "proto|protocol|pr|eventid|eventcode|qtype|qclass|rcode") || previous == "icmp" && last == "type" || table.HasWord(name, "tcp") && table.HasWord(name, "flags") && !table.HasWord(name, "count cnt")
}

func namesIdentifier(name string) bool {
	previous, last := ending(name)
	return among(last, "id|uid|uids|uuid|guid|fuid|fuids|flowid|pkseqid") && !namesCode(name) ||
		previous == "" && among(last, "|unnamed|index|idx|row|rownum|rowid|no|seq|line|record") || table.Key(name) == "frame.number"
}

const (
	senders   = "src|source|s|orig|client|sender"
	receivers = "dst|dest|destination|d|r|resp|server|receiver"
)

func namesAddress(name string) bool {
	previous, last := ending(name)
	if table.HasWord(name, "count n unique distinct") || previous == "num" {
		return false
	}
	return among(last, "ip|ips|ipv|addr|address|mac|macs|srcip|dstip|srcaddr|dstaddr|saddr|daddr|smac|dmac|hostname") ||
		among(previous, senders+"|"+receivers) && among(last, "h|host") || among(previous, "ip|mac|eth") && among(last, "src|dst")
}

func namesPort(name string) bool {
	previous, last := ending(name)
	return among(last, "port|pt|sport|dport|dsport|srcport|dstport|destport|spt|dpt") || among(previous, senders+"|"+receivers) && last == "p" ||
		previous == "" && among(last, "sp|dp") || previous == "port" && among(last, senders+"|"+receivers)
}

func namesSourcePort(name string) bool {
	return namesPort(name) && slices.ContainsFunc(table.Words(name), func(word string) bool { return among(word, senders+"|sport|srcport|sp|spt") })
}
