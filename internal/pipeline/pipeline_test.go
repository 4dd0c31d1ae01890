package pipeline

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/rarebit/internal/synthetic"
	. "example.com/rarebit/internal/testkit"
	_ "example.com/rarebit/parquet"
)

func flows(t *testing.T, records int, seed uint64) []string {
	t.Helper()
	var text bytes.Buffer
	Check(t, synthetic.Write(&text, records, seed))
	return slices.Collect(strings.Lines(text.String()))
}

func TestTestRecordsSteerNothing(t *testing.T) {
	lines, other := flows(t, 4000, 1), flows(t, 4000, 2)
	changed := slices.Clone(lines)
	for i := 1 + 4000*85/100; i < len(lines); i++ { // the time stays; a number turns to text, and the rest changes
		changed[i] = strings.SplitN(lines[i], ",", 2)[0] + ",word," + strings.SplitN(other[i], ",", 3)[2]
	}
	for _, learner := range []string{MLP, SVM, Logistic} {
		o := &Options{Settings: Settings{"learner": learner}, Baseline: "none"}
		a, first, err := Train(t.Context(), []string{Write(t, "a.csv", strings.Join(lines, ""))}, o)
		Check(t, err)
		b, second, err := Train(t.Context(), []string{Write(t, "b.csv", strings.Join(changed, ""))}, o)
		Check(t, err)
		Equal(t, "the test figures differ", first.Test.AP != second.Test.AP, true)
		a.Test, b.Test = nil, nil
		Equal(t, "all else in the files is equal", bytes.Equal(Must(a.Marshal())(t), Must(b.Marshal())(t)), true)
	}
}

func TestSplitsByTimeKeepOneTimeTogether(t *testing.T) {
	file := func(hours ...int) string {
		text := "ts,x,label\n"
		for i := range 20 * len(hours) {
			text += fmt.Sprintf("2026-01-01T%02d:00:00Z,%d,%d\n", hours[i/20], i%7, i%2)
		}
		return Write(t, "log.csv", text)
	}
	j := Must(Prepare(t.Context(), []string{file(5, 4), file(0, 2, 1, 3)}, new(Options)))(t)
	Equal(t, "the periods", fmt.Sprint(j.Splits.Train.To, j.Splits.Valid, j.Splits.Test.Records),
		"2026-01-01T03:00:00Z{20 10 2026-01-01T04:00:00Z 2026-01-01T04:00:00Z} 20")
}

func TestRandomSplitsAreStratifiedAndKeepDuplicatesTogether(t *testing.T) {
	text := "id,x,label\n"
	for i := range 2000 {
		text += fmt.Sprintf("%d,%d,%t\n", i, i*7919%500, i*7919%500%10 == 0)
	}
	j := Must(Prepare(t.Context(), []string{Write(t, "log.csv", text)}, new(Options)))(t)
	Equal(t, "the test period", j.Splits.Test, Tally{Records: 296, Attacks: 28})
	periods := map[float32]int{}
	for period, rows := range [][]int32{j.Train, j.Valid, j.Test} {
		for _, i := range rows {
			x := j.Row(int(i))[1].Float()
			if earlier, seen := periods[x]; seen && earlier != period {
				t.Fatalf("x = %v is in two periods", x)
			}
			periods[x] = period
		}
	}
}

func TestLeaksAreDroppedOrReported(t *testing.T) {
	random, order := rand.New(rand.NewPCG(1, 1)), rand.New(rand.NewPCG(2, 2)).Perm(1000)
	text := "when,a,b,c,d,e,f,truth,giveaway,honest,Label\n"
	for i := range 1000 {
		attack := i % 10 / 9
		text += fmt.Sprintf("2026-01-01 00:%02d:%02d,%d,%d,%.1f,%d,aa:bb:cc:dd:ee:%02x,C%x,%s,%d,%d,%d\n", i/60, i%60,
			order[i], 1_700_000_000+random.IntN(1e6), float64(i)+random.Float64(), 7, i%5, random.Uint64(), []string{"Benign", "dos"}[attack], 100*attack+random.IntN(5), i%23, attack)
	}
	_, r, err := Train(t.Context(), []string{Write(t, "log.csv", text)}, &Options{Settings: Settings{"learner": Logistic}})
	Check(t, err)
	Equal(t, "the features", fmt.Sprint(r.Features), "[giveaway honest]")
	Equal(t, "the giveaways", fmt.Sprint(r.Audit.Giveaways), "[{giveaway 1}]")
	Equal(t, "the column leant on most", r.Audit.Leans[0].Column, "giveaway")
	Equal(t, "test records also in training", r.Audit.Overlap.Records > 100, true)
}

func TestABudgetCountsUnlabelledTraffic(t *testing.T) {
	lines := flows(t, 6000, 1)
	for i := 1; i < len(lines); i += 2 {
		lines[i] = lines[i][:strings.LastIndexByte(lines[i], ',')] + ",Background\n"
	}
	o := &Options{Settings: Settings{"epochs": "1"}, Valid: "2026-03-09", Test: "2026-03-11", Operating: OperatingPoint{Budget: "20/day"}, Baseline: "none"}
	_, r, err := Train(t.Context(), []string{Write(t, "a.csv", strings.Join(lines, ""))}, o)
	Check(t, err)
	Near(t, "alerts among the labelled half of two days", r.Valid.Alerts, 20, 1)
}

func TestAverageIsTheMeanOfItsMembers(t *testing.T) {
	j := Must(Prepare(t.Context(), []string{Write(t, "a.csv", strings.Join(flows(t, 1000, 1), ""))}, new(Options)))(t)
	fit := func(hidden string) *Fitted {
		return Must(j.Fit(t.Context(), Must(j.Plan(Trial{Settings: Settings{"hidden": hidden, "epochs": "2"}}))(t), 1, nil))(t)
	}
	a, b := fit("5,3"), fit("20,7")
	for i, score := range Must(j.Average([]*Fitted{a, b}))(t).ValidScores {
		Near(t, "a score", score, (a.ValidScores[i]+b.ValidScores[i])/2, 1e-5)
	}
}

func TestPublicDataNeedsNoFlags(t *testing.T) {
	for _, c := range []struct {
		path, test, label string
		records, attacks  int
		features          int
	}{
		{"nsl-kdd/KDDTrain.zip", "nsl-kdd/KDDTest+.txt", "", 125_973 + 22_544, 58_630 + 12_833, 40},
		{"iot23/conn.log.labeled.gz", "", "", 23_145, 21_222, 13},
		{"cicids2017-improved", "", "", 45_919, 38_419, 0},
		{"cicids2017-raw", "", "", 3004, 0, 0},
		{"kddcup99/kddcup.data_10_percent.gz", "kddcup99/corrected.gz", "", 494_021 + 311_029, 396_743 + 250_436, 39},
		{"nsl-kdd/KDDTest-21.arff", "", "", 11_850, 9698, 40},
		{"libsvm/a9a", "libsvm/a9a.t", "", 32_561 + 16_281, 7841 + 3846, 0},
		{"westermo/output_bottom.zip", "", "NST_M_Label", 35_404, 6245, 0},
		{"cidds-001/cidds-001-externalserver.parquet", "", "attack_type", 204_492, 3101, 0},
	} {
		t.Run(c.path, func(t *testing.T) {
			o := &Options{Input: Input{Label: c.label}, Settings: Settings{"epochs": "1"}, Baseline: "none"}
			if c.test != "" {
				o.Test = Shared(t, "data/"+c.test)
			}
			_, r, err := Train(t.Context(), []string{Shared(t, "data/"+c.path)}, o)
			Check(t, err)
			got := []int{r.Records, r.Attacks * min(c.attacks, 1), len(r.Features) * min(c.features, 1)}
			Equal(t, fmt.Sprint("the counts ", got, " are right"), reflect.DeepEqual(got, []int{c.records, c.attacks, c.features}), true)
			for _, name := range strings.Split("label,difficulty,uid,ts,id.orig_h,id.orig_p,detailed-label,id,Flow ID,Src IP,Src Port,Timestamp,Attempted Category,"+
				"sAddress,sMACs,rIPs,start,endDate,startOffset,endOffset,IT_B_Label,NST_B_Label,attack_id", ",") {
				Equal(t, name+" is a feature", slices.Contains(r.Features, name), false)
			}
		})
	}
}
