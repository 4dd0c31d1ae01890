package tune_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/rarebit/internal/fault"
	. "example.com/rarebit/internal/testkit"
	"example.com/rarebit/internal/tune"
)

func TestParseAxis(t *testing.T) {
	for text, want := range map[string]string{
		"dropout=0,0.5":            "[--dropout 0 --dropout 0.5]",
		"--Hidden =64, 64x32":      "[--hidden 64 --hidden 64x32]",
		"schedule=step:5:0.5":      "[--schedule step:5:0.5]",
		"learner=SVM,logistic,mlp": "[--learner svm --learner logistic --learner mlp]",
	} {
		Equal(t, "the values of "+text, fmt.Sprint(Must(tune.ParseAxis(text))(t).Values), want)
	}
	for _, text := range []string{"", "dropout", "dropout=", "dropout=0,", "dropout=0,2", "droput=0"} {
		_, err := tune.ParseAxis(text)
		FailsAs(t, err, fault.ErrOption)
	}
}

func FuzzParseAxis(f *testing.F) {
	MinimizeBriefly(f)
	for _, text := range []string{"dropout=0,0.5", "--hidden=64,64x64,none", "schedule=cosine,step:5:0.5", "batch=full,32"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		axis, err := tune.ParseAxis(text)
		if err != nil {
			FailsAs(t, err, fault.ErrOption)
			return
		}
		Equal(t, "the values", len(axis.Values), 1+strings.Count(text, ","))
		var spelled []string
		for _, value := range axis.Values {
			texts := value.Texts()
			Equal(t, "the settings that a value sets", len(texts), 1)
			spelled = append(spelled, texts[axis.Setting.Name])
		}
		again := Must(tune.ParseAxis(axis.Setting.Name + "=" + strings.Join(spelled, ",")))(t)
		Equal(t, "the values read again", fmt.Sprint(again.Values), fmt.Sprint(axis.Values))
	})
}
