variable "containers" {
  type = map(object({
    tier    = optional(string, "Hot")
    readers = optional(list(string), [])
  }))
  nullable = false

  validation {
    condition     = alltrue([for c in var.containers : contains(["Hot", "Cool"], c.tier)])
    error_message = "The tier is Hot or Cool."
  }
}
