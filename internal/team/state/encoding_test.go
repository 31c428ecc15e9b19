package state

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"teamctl/internal/fail"
	"teamctl/ownership"
)

func TestStrayBytesAreStoredAsUTF8AndComeBack(t *testing.T) {
	held := &Holding{Grants: []Grant{{Patterns: ownership.Set{"caf\xe9/**", "\U0010FEE9"}}}}
	data, err := Encode(held)
	if err != nil || !utf8.Valid(data) {
		t.Fatalf("%q, %v", data, err)
	}
	if back, err := Decode[Holding]("held", data); err != nil || !reflect.DeepEqual(back, held) {
		t.Errorf("read back as %+v, %v", back, err)
	}
	// A release that knows nothing of them sees a valid record.
	var plain Holding
	if err := fail.First(toml.Unmarshal(data, &plain), plain.Validate()); err != nil || !utf8.ValidString(plain.Grants[0].String()) {
		t.Errorf("read plainly as %+v, %v", plain, err)
	}
}

func TestStrayBytesOfAnEarlierReleaseAreRead(t *testing.T) {
	var local struct{ Merge struct{ Check string } }
	if _, err := ParseTOML([]byte("[merge]\ncheck = \"echo caf\xe9\"\n"), &local); err != nil || local.Merge.Check != "echo caf\xe9" {
		t.Errorf("%q, %v", local.Merge.Check, err)
	}
}

func TestWhatCannotBeReadBackIsNotEncoded(t *testing.T) {
	if _, err := Encode(&Holding{Task: -1}); err == nil {
		t.Error("a record that is not valid was encoded")
	}
	if _, err := Encode(&TaskNote{Text: strings.Repeat("\x01", maxRecordBytes/5)}); !fail.TooLarge.Is(err) {
		t.Errorf("a record that escaping makes too large: %v", err)
	}
}
