package wire

import "testing"

func TestSameSite(t *testing.T) {
	for hosts, want := range map[[2]string]bool{
		{"erp.example.com", "API.example.com:8443"}: true,
		{"erp.example.co.uk", "ads.other.co.uk"}:    false,
		{"10.1.0.7", "10.2.0.7"}:                    false,
		{"localhost:80", "localhost:81"}:            true,
	} {
		if got := SameSite(hosts[0], hosts[1]); got != want {
			t.Errorf("SameSite(%q) = %v", hosts, got)
		}
	}
}
