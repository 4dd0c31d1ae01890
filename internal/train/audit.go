package train

import (
	"cmp"

	"example.com/rarebit/internal/engine"
	"example.com/rarebit/internal/evaluate"
	"example.com/rarebit/internal/learn"
	"example.com/rarebit/internal/metric"
)

// leaks is the part of the audit that needs no scores.
type leaks struct {
	duplicates           *evaluate.Duplicates
	giveaways            []evaluate.Giveaway
	conflicts            int
	validRepeatsTraining bool
}

func findLeaks(p *Prepared) (*leaks, error) {
	parts, columns := p.Parts, p.Data.Columns()
	duplicates, err := evaluate.FindDuplicates(p.Log, columns)
	if err != nil {
		return nil, err
	}
	found := &leaks{duplicates: duplicates, giveaways: evaluate.Giveaways(p.Log, parts.Train, columns)}
	found.conflicts, err = duplicates.Conflicts(parts.Train, parts.Valid, parts.Test)
	if err != nil || len(p.Options.Periods.Valid.Inputs) == 0 {
		return found, err
	}
	overlap, err := duplicates.Overlap(parts.Valid, nil, parts.Train)
	found.validRepeatsTraining = err == nil && overlap.Records > 0 && overlap.Records == len(parts.Valid)
	return found, err
}

// audit completes the leaks with what the scores show. The features are in the prepared log alone, so if that
// is a sample, its duplicates are returned apart.
func audit(p *Prepared, f *learn.Fitted, s *Scored, v *verdict, found *leaks) (a evaluate.Audit, sample *Sample, err error) {
	parts := p.Parts
	a = evaluate.Audit{Giveaways: found.giveaways, Conflicts: found.conflicts, NotAfter: evaluate.NotAfter(s.Log, s.Parts.Test, v.model)}
	rows, ranking := parts.Test, v.test.ranking
	if len(rows) == 0 {
		rows, ranking = parts.Valid, v.valid.ranking
	}
	overlap := &a.Overlap
	if s.Log != p.Log {
		sample = &Sample{Trained: len(parts.Train)}
		overlap, ranking = &sample.Overlap, nil
	}
	if len(parts.Test) > 0 {
		*overlap, err = found.duplicates.Overlap(parts.Test, ranking, parts.Train, parts.Valid)
	}
	if err == nil && len(rows) > 0 {
		a.Importances, err = importances(p, f, rows, ranking)
	}
	return a, sample, err
}

// importances finds what the highest scores of the rows lean on. It ranks them if ranking is nil.
func importances(p *Prepared, f *learn.Fitted, rows []int32, ranking *metric.Ranking) ([]engine.Importance, error) {
	m, frame, err := p.Data.Model(f)
	if err != nil {
		return nil, err
	}
	if ranking == nil {
		scores, scoresErr := engine.ScoreRows(m, frame.Bound, rows, p.Reading.Threads)
		attacks, attacksErr := p.Log.Attacks(rows)
		if err := cmp.Or(scoresErr, attacksErr); err != nil {
			return nil, err
		}
		ranking, err = metric.Rank(p.Log.Table.Space, scores.Of, attacks)
		if err != nil {
			return nil, err
		}
	}
	return evaluate.Importances(m, frame.Bound, rows, ranking), nil
}
