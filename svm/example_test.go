package svm_test

import (
	"context"
	"fmt"
	"log"

	"example.com/rarebit/dataset"
	"example.com/rarebit/svm"
)

func ExampleTrain() {
	x, err := dataset.NewDense(4, 2, []float64{2, 0, 3, 1, -2, 0, -3, -1})
	if err != nil {
		log.Fatal(err)
	}
	r, err := svm.Train(context.Background(), x, []float64{1, 1, -1, -1}, 0.1, svm.Options{Epsilon: 1e-9})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("w₁ = %.2f, converged %t, scores %.1f\n", r.W[0], r.Converged, r.Scores)
	// Output: w₁ = 0.50, converged true, scores [1.0 1.5 -1.0 -1.5]
}
