package metric

import "strings"

// Family is the verdict on one kind of attack.
type Family struct {
	Records int    `json:"records"`
	Recall  Figure `json:"recall"`
	InTop   Figure `json:"in_top_100"` // the share of its records among the 100 highest scores
	Seen    *bool  `json:"seen"`       // whether training saw it; null without a model
}

// familyTally counts a family's records.
type familyTally struct {
	records, alerts int
	inTop           float64 // a record that ties at the edge of the top counts in part
}

// families judges each family that has records.
func (s *Scored) families(r *Ranking) map[string]Family {
	families := map[string]Family{}
	for k, tally := range s.tallyFamilies(r) {
		if tally.records == 0 {
			continue
		}
		name := strings.Clone(s.FamilyNames[k]) // the evaluation outlives the records' memory
		f := Family{Records: tally.records, Recall: Undefined, InTop: ratio(tally.inTop, float64(tally.records))}
		if s.Threshold != nil {
			f.Recall = ratio(tally.alerts, tally.records)
		}
		if s.Seen != nil {
			f.Seen = new(s.Seen(name))
		}
		families[name] = f
	}
	return families
}

func (s *Scored) tallyFamilies(r *Ranking) []familyTally {
	edge, edgeShare, _ := r.Top(100)
	tallies := make([]familyTally, len(s.FamilyNames))
	for i, family := range s.Families {
		if family < 0 {
			continue
		}
		score := s.Scores[i]
		tally := &tallies[family]
		tally.records++
		if s.Threshold != nil && score >= *s.Threshold {
			tally.alerts++
		}
		switch {
		case score > edge:
			tally.inTop++
		case score == edge:
			tally.inTop += edgeShare
		}
	}
	return tallies
}
