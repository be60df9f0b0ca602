package state

import corev1 "k8s.io/api/core/v1"

// SharedCards are the cards of one node, whose shares it advertises as Resource.
type SharedCards struct {
	Resource corev1.ResourceName
	Cards    []Card
}

// Card is what one card can give in all. Memory is in MiB, and Cores in percent.
type Card struct {
	ID                    string
	Shares, Memory, Cores int64
	Healthy               bool
}

// Shares is what a pod's annotations say of parts of cards.
type Shares struct {
	// Given is what HAMi or Volcano has handed it.
	Given []Share
	// Fraction, or else Memory in MiB, is what it asks KAI for, of each of Cards cards.
	Fraction      float64
	Memory, Cards int64
}

// Share is one container's part of one card.
type Share struct {
	Card          string
	Memory, Cores int64
}
