package known

import "slices"

// The values of labels, in lower case.
var (
	normalWords   = set("normal benign legitimate")
	normalValues  = set("benigntraffic normaltraffic")
	denialWords   = set("not non un")
	harmlessWords = set("0 -1 f n no none negative clean good legit ok safe ham harmless natural fp nonattack noattack")
	negationWords = set("no non not")
	threatWords   = set("attack attacks malicious malware threat anomaly anomalous intrusion fraud")
	unknownWords  = set("background unknown outlier unlabeled unlabelled unclassified undetermined undecided pending tbd")
	unknownValues = set("no_label nolabel needlabel needmanuallabel")
	genericValues = set("1 t y yes attack attacker malicious anomaly anomalous abnormal positive bad intrusion")
)

// SaysNormal is true for values that mean normal traffic in whatever column they stand.
func SaysNormal(value string) bool {
	words := Words(value)
	return normalWords.hasAny(words) && !denialWords.hasAny(words) || normalValues[value]
}

// MeansNormal is true for values that mean normal traffic in a label.
func MeansNormal(value string) bool {
	words := Words(value)
	return SaysNormal(value) || harmlessWords[value] || negationWords.hasAny(words) && threatWords.hasAny(words) ||
		slices.Equal(words, []string{"false", "positive"})
}

// MeansUnknown is true for labels that tell nothing.
func MeansUnknown(value string) bool {
	return value == "" || unknownWords.HasWordOf(value) || unknownValues.HasName(value)
}

// MeansAnyAttack is true for labels that name no kind of attack.
func MeansAnyAttack(value string) bool { return genericValues[value] }
