/** A named module, which reads nothing but the base module. */
module shop {}
