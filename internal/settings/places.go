package settings

import (
	"errors"
	"net"
	"strings"
)

// ModelPlaces is where to look for a model to offer.
var ModelPlaces = define(Info{
	Name: "ROTE_MODEL_PLACES", Default: "127.0.0.1:11434,127.0.0.1:8080,127.0.0.1:1234",
	Help: "With no model set up, where to look for one that is already served, so as to offer it. With none, nowhere.",
}, addresses)

func addresses(s string) ([]string, error) {
	if strings.EqualFold(s, "none") {
		return []string{}, nil
	}
	all, _ := list(s)
	for _, address := range all {
		host, port, _ := net.SplitHostPort(address)
		if _, err := count(port); err != nil || host == "" {
			return nil, errors.New("must be none, or hosts with their ports, such as 127.0.0.1:11434,127.0.0.1:8080")
		}
	}
	return all, nil
}
