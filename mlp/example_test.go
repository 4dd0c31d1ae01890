package mlp_test

import (
	"context"
	"fmt"
	"log"

	"example.com/rarebit/dataset"
	"example.com/rarebit/mlp"
)

// Exclusive or needs a hidden layer.
func ExampleTrain() {
	x, err := dataset.NewDense(4, 2, []float32{0, 0, 0, 1, 1, 0, 1, 1})
	if err != nil {
		log.Fatal(err)
	}
	data := mlp.Data{X: x, Y: []bool{false, true, true, false}}
	options := mlp.Options{Hidden: []int{16}, Init: mlp.He, Rate: 0.02, Epochs: 300}
	result, err := mlp.Train(context.Background(), data, mlp.Data{}, options)
	if err != nil {
		log.Fatal(err)
	}
	scores, err := result.Network.Scores(x, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scores[0] > 0, scores[1] > 0, scores[2] > 0, scores[3] > 0)
	// Output: false true true false
}
