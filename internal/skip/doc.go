// Package skip proves that the scripts of other sites, such as analytics and chat, have no bearing on the values that a
// task reads from a site's pages, so that the browser may leave them out.
//
// That two loads of some pages give the same values is not enough, since a script may change a value on other pages only.
// So a party (party.go) must load the same code on every page, and no data. That code (code.go) must name nothing by
// which it could reach the record (reach.go), and have no way to an element that it does not name. The site's own code must
// run the same without it, and never look for what it defines. A [Proof] (proof.go) gathers that evidence, and has it
// gathered again while pages are read.
package skip
