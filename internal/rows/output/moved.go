package output

// XLSX is to be replaced by a look at Info().Binary.
const XLSX Format = "xlsx"

// ContentType has moved.
//
//go:fix inline
func (f Format) ContentType() string { return f.Info().ContentType }
