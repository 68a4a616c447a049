// Command verkle runs go-verkle on the benchmark's workload: bundles of 2,000 writes to random keys,
// proved and then verified and applied by a party that has only the roots. It takes the number of
// keys, and prints the medians as JSON.
package main

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/ethereum/go-verkle"
)

const (
	bundleKeys = 2000
	rounds     = 5
	// The tree pads a value to 32 bytes, but only these would have to be sent.
	valueBytes = 8
	pointBytes = 32
)

type sample struct{ bytesPerKey, proveMs, verifyMs float64 }

func key(index int) []byte {
	sum := sha256.Sum256(binary.LittleEndian.AppendUint64(nil, uint64(index)))
	return sum[:]
}

func value(number uint64) *[32]byte {
	var padded [32]byte
	binary.LittleEndian.PutUint64(padded[:], number)
	return &padded
}

func build(keys int) (verkle.VerkleNode, error) {
	entries := make([]verkle.BatchNewLeafNodeData, keys)
	for index := range entries {
		k := key(index)
		values := map[byte][]byte{k[verkle.StemSize]: value(0)[:]}
		entries[index] = verkle.BatchNewLeafNodeData{Stem: verkle.KeyToStem(k), Values: values}
	}
	leaves, err := verkle.BatchNewLeafNode(entries)
	if err != nil {
		return nil, err
	}
	tree := verkle.New().(*verkle.InternalNode)
	if err := tree.InsertMigratedLeaves(leaves, nil); err != nil {
		return nil, err
	}
	tree.Commit()
	return tree, nil
}

// proofBytes counts a tight binary encoding, without the keys and new values that transactions carry.
func proofBytes(proof *verkle.VerkleProof) int {
	points := len(proof.CommitmentsByPath) + 2*verkle.IPA_PROOF_DEPTH + 2
	stems := len(proof.OtherStems) * verkle.StemSize
	return points*pointBytes + stems + len(proof.DepthExtensionPresent) + bundleKeys*valueBytes
}

// timed gives the milliseconds that work takes on one core. The collector is off meanwhile, because
// it would charge the work for scanning the whole tree.
func timed(work func() error) (float64, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	start := time.Now()
	err := work()
	return time.Since(start).Seconds() * 1e3, err
}

func measure(tree verkle.VerkleNode, keys [][]byte, written *[32]byte) (sample, error) {
	var proof *verkle.VerkleProof
	var diff verkle.StateDiff
	before := tree.Commitment().Bytes()
	proveMs, err := timed(func() error {
		whole, _, _, _, err := verkle.MakeVerkleMultiProof(tree, nil, keys, nil)
		if err == nil {
			proof, diff, err = verkle.SerializeProof(whole)
		}
		return err
	})
	if err != nil {
		return sample{}, err
	}

	for _, stem := range diff {
		for suffix := range stem.SuffixDiffs {
			stem.SuffixDiffs[suffix].NewValue = written
		}
	}
	for _, k := range keys {
		if err := tree.Insert(k, written[:], nil); err != nil {
			return sample{}, err
		}
	}
	after := tree.Commit().Bytes()
	if after == before {
		return sample{}, errors.New("the writes did not change the root")
	}
	// Verify rebuilds the new root from the proof, and compares it with the whole tree's.
	verifyMs, err := timed(func() error { return verkle.Verify(proof, before[:], after[:], diff) })
	return sample{float64(proofBytes(proof)) / bundleKeys, proveMs, verifyMs}, err
}

func median(samples []float64) float64 {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func run(args []string) error {
	usage := errors.New("usage: verkle KEYS, at least 2000")
	if len(args) != 1 {
		return usage
	}
	count, err := strconv.Atoi(args[0])
	if err != nil || count < bundleKeys {
		return usage
	}
	// By default the heap may grow to twice the tree.
	debug.SetGCPercent(25)
	tree, err := build(count)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 1))
	var sizes, proving, verifying []float64
	for round := range uint64(rounds) {
		var keys [][]byte
		for _, index := range random.Perm(count)[:bundleKeys] {
			keys = append(keys, key(index))
		}
		// With freed memory at hand, the timed work waits for no page faults.
		runtime.GC()
		s, err := measure(tree, keys, value(round+1))
		if err != nil {
			return err
		}
		sizes = append(sizes, s.bytesPerKey)
		proving = append(proving, s.proveMs)
		verifying = append(verifying, s.verifyMs)
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]float64{
		"bytes_per_key": median(sizes),
		"prove_ms":      median(proving),
		"verify_ms":     median(verifying),
	})
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
