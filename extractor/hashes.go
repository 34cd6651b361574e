package extractor

import "slices"

// hash is FNV-1a of the texts, one after the other. Recipes store it.
func hash[T string | []byte](texts ...T) uint32 {
	sum := uint32(2166136261)
	for _, text := range texts {
		for i := range len(text) {
			sum = (sum ^ uint32(text[i])) * 16777619
		}
	}
	return sum
}

func union(a, b []uint32) []uint32 {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func has(sorted []uint32, v uint32) bool {
	_, found := slices.BinarySearch(sorted, v)
	return found
}

func subset(part, whole []uint32) bool {
	return !slices.ContainsFunc(part, func(v uint32) bool { return !has(whole, v) })
}
