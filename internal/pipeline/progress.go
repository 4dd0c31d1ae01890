package pipeline

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"sync"
	"time"

	"example.com/rarebit/internal/metric"
	"example.com/rarebit/internal/safefile"
	"example.com/rarebit/internal/spill"
	"example.com/rarebit/mlp"
)

// progress is the fits that need not start afresh: from a checkpoint, or from other machines. A nil one has none.
type progress struct {
	path  string // of the checkpoint; empty if there is none
	mutex sync.Mutex
	saved time.Time
	pause time.Duration // between saves
	checkpoint
}

// checkpoint is what the file holds, as gob, after its first line and a SHA-256 of the rest.
type checkpoint struct {
	Job     []byte // a digest of the records and the options
	Spilled bool
	Fits    map[string]*savedFit
}

// SaveError is a failure to write the checkpoint.
type SaveError struct{ error }

const checkpointLine = "rarebit checkpoint 1\n"

// savedFit is one network or linear model: under way, or else finished.
type savedFit struct {
	State *mlp.State

	Activation  mlp.Activation
	Layers      []mlp.Layer
	Calibration metric.Calibration
	Training    []byte // as JSON, since gob drops a pointer to zero

	taken time.Time
}

func (plan *Plan) keyOf(member int) string {
	return fmt.Sprint(plan.Settings, plan.Encoding, plan.Network.Seed, member)
}

func newProgress(path string) *progress {
	return &progress{path: path, checkpoint: checkpoint{Fits: map[string]*savedFit{}}}
}

// readCheckpoint returns no progress if the file does not exist yet.
func readCheckpoint(path string) (*progress, error) {
	p := newProgress(path)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return p, nil
	} else if err != nil {
		return nil, err
	}
	body, isOurs := bytes.CutPrefix(content, []byte(checkpointLine))
	if !isOurs {
		return nil, fmt.Errorf("%s is not a checkpoint of this release, and would be overwritten; name another file with --checkpoint", path)
	}
	sum, body := body[:min(len(body), sha256.Size)], body[min(len(body), sha256.Size):]
	if actual := sha256.Sum256(body); !bytes.Equal(sum, actual[:]) || gob.NewDecoder(bytes.NewReader(body)).Decode(&p.checkpoint) != nil {
		return nil, fmt.Errorf("the checkpoint %s is damaged; delete it to start afresh", path)
	}
	return p, nil
}

// resume makes sure that a checkpoint was made from the same records, for the same model.
func (j *Job) resume() error {
	p := j.progress
	if p == nil || p.path == "" {
		return nil
	}
	digest, columns := sha256.New(), j.featureColumns()
	hashes := j.Hashes(columns, j.Options.Threads)
	defer spill.Free(j.Space, hashes)
	var text []byte
	for _, rows := range [][]int32{j.Train, j.Valid} {
		for _, i := range rows {
			text = append(binary.LittleEndian.AppendUint64(text, hashes[i]), byte(j.Labels.Classes[i]))
			if j.Weights != nil {
				text = binary.LittleEndian.AppendUint32(text, math.Float32bits(j.Weights[i]))
			}
			if len(text) > 1<<16 {
				digest.Write(text)
				text = text[:0]
			}
		}
	}
	for _, c := range columns {
		text = fmt.Appendf(text, "%q %q", j.Columns[c].Name, j.Columns[c].Texts)
	}
	if from := j.Options.From; from != nil {
		text = fmt.Append(text, from.Network.Layers())
	}
	digest.Write(fmt.Append(text, j.Splits.Train, j.Splits.Valid, j.training.Sources, j.Options.Settings, j.Options.Seed))
	if p.Job != nil && !bytes.Equal(p.Job, digest.Sum(nil)) {
		return fmt.Errorf("the checkpoint %s was made from other records or options; repeat that command, or delete the checkpoint to start afresh", p.path)
	}
	if p.Job != nil && p.Spilled != j.Space.Spilled() {
		return fmt.Errorf("the checkpoint %s was made with other --memory, so its records were shuffled another way; give the same, or delete the checkpoint", p.path)
	}
	if p.Job != nil {
		j.notef("Training went on from the checkpoint %s.", p.path)
	}
	p.Job, p.Spilled = digest.Sum(nil), j.Space.Spilled()
	return nil
}

func (p *progress) find(key string) *savedFit {
	if p == nil {
		return nil
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.Fits[key]
}

// advance takes the state of a network, unless the last one is recent.
func (p *progress) advance(key string, state func() *mlp.State) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if last := p.Fits[key]; last != nil && time.Since(last.taken) < p.pause {
		return nil
	}
	p.Fits[key] = &savedFit{State: state(), taken: time.Now()}
	return p.save()
}

func (p *progress) finish(key string, f *Fitted) error {
	if p == nil {
		return nil
	}
	training, err := json.Marshal(f.Training)
	if err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.Fits[key] = &savedFit{Activation: f.Network.Activation(), Layers: f.Network.Layers(), Calibration: f.Calibration, Training: training}
	return p.save()
}

// forget lets go of a fit that was given up.
func (p *progress) forget(key string) {
	if saved := p.find(key); saved != nil && saved.State != nil {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.Fits, key)
	}
}

// flush saves what is new, for a run that ends early. If that fails, the last checkpoint still stands.
func (p *progress) flush() {
	if p != nil {
		p.pause = 0
		_ = p.save()
	}
}

// save writes the file, as often as costs a twentieth of the time.
func (p *progress) save() error {
	if p.path == "" || time.Since(p.saved) < p.pause {
		return nil
	}
	began := time.Now()
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(&p.checkpoint); err != nil {
		return err
	}
	sum := sha256.Sum256(body.Bytes())
	err := safefile.Write(p.path, append(append([]byte(checkpointLine), sum[:]...), body.Bytes()...))
	if p.saved, p.pause = time.Now(), 20*time.Since(began); err != nil {
		return SaveError{err}
	}
	return nil
}

// restore fills in a finished fit, and reports its epochs as training would have.
func (s *savedFit) restore(f *Fitted, onEpoch func(mlp.Epoch, int) error) (err error) {
	if f.Network, err = mlp.New(s.Activation, s.Layers...); err != nil {
		return err
	}
	if f.Calibration, err = s.Calibration, json.Unmarshal(s.Training, &f.Training); onEpoch == nil || f.Plan.Learner != MLP {
		return err
	}
	for k, e := range f.Training.History {
		epoch := mlp.Epoch{
			Epoch: e.Epoch, Iterations: int(e.Iterations), Rate: float64(e.Rate),
			TrainLoss: float64(e.TrainLoss), ValidLoss: float64(e.ValidLoss), ValidAP: float64(e.ValidAP),
		}
		if err := onEpoch(epoch, f.Plan.Network.Epochs); err != nil {
			f.Training.History = f.Training.History[:k+1]
			return err
		}
	}
	return err
}
