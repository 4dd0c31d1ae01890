package train_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/internal/source"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/testkit/fixture"
	"example.com/rarebit/internal/train"
	_ "example.com/rarebit/parquet"
)

// leaks are the columns of the public data sets that tell the label, or the record, and not the traffic.
var leaks = strings.Split("label,difficulty,uid,ts,id.orig_h,id.orig_p,detailed-label,id,Flow ID,Src IP,Src Port,Timestamp,"+
	"Attempted Category,sAddress,sMACs,rIPs,start,endDate,startOffset,endOffset,IT_B_Label,NST_B_Label,attack_id", ",")

func TestPublicDataNeedsNoFlags(t *testing.T) {
	for _, c := range []struct {
		path, test, label string
		records           int
		attacks, features int // 0 if not checked
	}{
		{path: "nsl-kdd/KDDTrain.zip", test: "nsl-kdd/KDDTest+.txt", records: 125_973 + 22_544, attacks: 58_630 + 12_833, features: 40},
		{path: "iot23/conn.log.labeled.gz", records: 23_145, attacks: 21_222, features: 13},
		{path: "cicids2017-improved", records: 45_919, attacks: 38_419},
		{path: "cicids2017-raw", records: 3004},
		{
			path: "kddcup99/kddcup.data_10_percent.gz", test: "kddcup99/corrected.gz",
			records: 494_021 + 311_029, attacks: 396_743 + 250_436, features: 39,
		},
		{path: "nsl-kdd/KDDTest-21.arff", records: 11_850, attacks: 9698, features: 40},
		{path: "libsvm/a9a", test: "libsvm/a9a.t", records: 32_561 + 16_281, attacks: 7841 + 3846},
		{path: "westermo/output_bottom.zip", label: "NST_M_Label", records: 35_404, attacks: 6245},
		{path: "cidds-001/cidds-001-externalserver.parquet", label: "attack_type", records: 204_492, attacks: 3101},
	} {
		t.Run(c.path, func(t *testing.T) {
			if Race && c.records > 100_000 {
				t.Skip("too slow under the race detector")
			}
			o := fixture.Options(t, "epochs=1")
			o.Reading.Label = c.label
			if c.test != "" {
				o.Periods.Test = fixture.Period(t, Shared(t, "data/"+c.test))
			}
			m, r, err := train.Train(t.Context(), source.Paths(Shared(t, "data/"+c.path)), o)
			Check(t, err)
			n, features := r.Tallies, m.Encoder.Names()
			Equal(t, "the records", n.Train.Records+n.Valid.Records+n.Test.Records, c.records)
			if c.attacks > 0 {
				Equal(t, "the attacks", n.Train.Attacks+n.Valid.Attacks+n.Test.Attacks, c.attacks)
			}
			if c.features > 0 {
				Equal(t, "the features", len(features), c.features)
			}
			for _, name := range leaks {
				Equal(t, name+" is a feature", slices.Contains(features, name), false)
			}
		})
	}
}
