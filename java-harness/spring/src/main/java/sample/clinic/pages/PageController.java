package sample.clinic.pages;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.commons.text.similarity.LevenshteinDistance;
import org.springframework.context.annotation.Profile;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.server.ResponseStatusException;

/** The pages of HTML. As in most such applications, Hibernate and Thymeleaf do nearly all the work. */
@Controller
@Profile("pages")
@RequestMapping("/pages")
public class PageController {
    private static final int CLIENTS_A_PAGE = 20;
    private static final int SIMILAR_VISITS = 3;

    private final Clients clients;
    private final Vets vets;
    private final Visits visits;

    public PageController(Clients clients, Vets vets, Visits visits) {
        this.clients = clients;
        this.vets = vets;
        this.visits = visits;
    }

    @GetMapping("/clients")
    public String clients(@RequestParam(defaultValue = "0") int page, Model model) {
        model.addAttribute("page", clients.findAll(PageRequest.of(page, CLIENTS_A_PAGE, Sort.by("id"))));
        return "clients";
    }

    @GetMapping("/clients/{id}")
    public String client(@PathVariable int id, Model model) {
        model.addAttribute("client", clients.findWithPatientsById(id).orElseThrow(PageController::notFound));
        model.addAttribute("visits", visits.findByPatientClientIdOrderByHeld(id));
        return "client";
    }

    @GetMapping("/vets")
    public String vets(Model model) {
        model.addAttribute("vets", vets.findAll(Sort.by("name")));
        return "vets";
    }

    /** It spends its time in Commons Text: a hot spot, planted for tools to find. */
    @GetMapping("/visits/{id}/similar")
    public String similar(@PathVariable int id, Model model) {
        Visit wanted = visits.findById(id).orElseThrow(PageController::notFound);
        LevenshteinDistance distance = LevenshteinDistance.getDefaultInstance();
        List<Visit> nearest = visits.findTop40ByVetOrderById(wanted.getVet()).stream()
                .map(visit -> Map.entry(visit, distance.apply(wanted.getNotes(), visit.getNotes())))
                .sorted(Comparator.comparing(Map.Entry::getValue))
                .limit(SIMILAR_VISITS)
                .map(Map.Entry::getKey)
                .toList();
        model.addAttribute("visits", nearest);
        return "similar";
    }

    private static ResponseStatusException notFound() {
        return new ResponseStatusException(HttpStatus.NOT_FOUND);
    }
}
