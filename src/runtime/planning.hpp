// Gathers the facts that the planner is given.
#pragma once

#include "plan/choices.hpp"
#include "runtime/assignment.hpp"
#include "runtime/crew.hpp"
#include "runtime/engine.hpp"

namespace bridle::runtime {

plan::JobFacts job_facts(const Engine& engine, const Assignment& job);

/// With every choice that can be made before a device is open.
plan::Record begin_plan(Engine& engine, const Assignment& job, Dossier& dossier);

/// Makes those that depend on the devices, which are open.
void plan_for_crew(const Assignment& job, const Crew& crew, plan::Record& record);
/// The same, for a job that the resident worker has turned out not to take.
void plan_without_worker(const Assignment& job, const Crew& crew, plan::Record& record);

}  // namespace bridle::runtime
