package rarebit_test

import (
	"context"
	"fmt"
	"log"

	"example.com/rarebit"
)

func ExampleTrain() {
	paths := []string{"testdata/synthetic-connections.csv"}
	detector, report, err := rarebit.Train(context.Background(), paths, rarebit.Options{Budget: "5%"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(detector.Columns())
	fmt.Println(report.Test.Attacks, "attacks in", report.Test.Records, "test records")
	// Output:
	// [proto port flow.bytes flow.seconds ok]
	// 12 attacks in 120 test records
}

func ExampleDetector_Score() {
	detector, err := rarebit.Load("testdata/v1/mlp.rarebit")
	if err != nil {
		log.Fatal(err)
	}
	result, err := detector.Score(rarebit.Record{"proto": "icmp", "port": 22, "flow.bytes": 90_000, "flow.seconds": 2.5, "ok": false})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Alert)
	// Output: true
}

func ExampleDetector_ScoreBatch() {
	detector, err := rarebit.Load("testdata/v1/mlp.rarebit")
	if err != nil {
		log.Fatal(err)
	}
	results, err := detector.ScoreBatch([]rarebit.Record{
		{"proto": "udp", "port": 53, "flow.bytes": 80, "ok": true},
		{"proto": "icmp", "port": "443", "flow": map[string]any{"bytes": "2.1 M", "seconds": 3}, "ok": "F"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[0].Alert, results[1].Alert)
	// Output: false true
}
