// Answers the dashboard's requests. Nothing that it does changes the grid.
#pragma once

#include "tools/dashboard/http_server.hpp"
#include "tools/dashboard/job_index.hpp"
#include "tools/dashboard/live_grid.hpp"
#include "tools/dashboard/query.hpp"

namespace souk::dashboard {

class Website {
 public:
  /// Throws Error.
  Website(const StateDirectory& directory, std::string token, LiveGrid& live);

  HttpResponse answer(const HttpRequest& request);

 private:
  HttpResponse answer_admitted(const Query& query);
  std::string json_for(const Query& query);
  std::string json_about_job(const Query& query);
  std::string metrics();

  const std::string token_;
  LiveGrid& live_;
  /// Several, so that a question which waits for a lost node holds up few others.
  Inquirer near_;
  Inquirer bank_;
  Inquirer far_;
  JobIndex jobs_{near_};
};

}  // namespace souk::dashboard
