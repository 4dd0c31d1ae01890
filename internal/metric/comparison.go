package metric

import "sync"

// Comparison is the verdict on a second set of scores for the same records.
// It is small, and shares no memory with the records.
type Comparison struct {
	Name       string   `json:"name"`
	AP         Figure   `json:"ap"`
	ROCAUC     Figure   `json:"roc_auc"`
	Difference Figure   `json:"difference"` // the first AP minus this one
	Interval   Interval `json:"difference_interval"`

	Curves *Curves `json:"-"` // nil in a comparison that was read from JSON
}

// Compare judges other scores for the same records, on the same resamples.
// It fails only if a temporary file cannot be written.
func (j *Judged) Compare(name string, other []float32) (*Comparison, error) {
	r, err := Rank(j.space, other, j.attack)
	if err != nil {
		return nil, err
	}
	defer r.Free()

	c := &Comparison{Name: name}
	var beside sync.WaitGroup
	beside.Go(func() {
		c.ROCAUC = Figure(r.ROCAUC())
		c.Curves = r.curves()
	})
	ap, resampled := r.bootstrapAP(j.blocks, j.seed)
	beside.Wait()

	differences := make([]float64, len(resampled))
	for i := range differences {
		differences[i] = j.resampled[i] - resampled[i]
	}
	c.AP = Figure(ap)
	c.Difference = j.Evaluation.AP - c.AP
	c.Interval = centralInterval(differences)
	return c, nil
}

// Verdict says in words what the interval shows of the first scores against these.
func (c *Comparison) Verdict() string {
	switch {
	case c.Interval[0] > 0:
		return "better"
	case c.Interval[1] < 0:
		return "worse"
	}
	return "not clearly different"
}
